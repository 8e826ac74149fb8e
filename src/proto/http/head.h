/* Reads start lines, headers and trailers: one function for each of their phases. */
#pragma once

#include "proto/http/scan.h"

void nidsd_http_read_message_start(struct nidsd_http_scan *scan);
void nidsd_http_read_status_line_start(struct nidsd_http_scan *scan);
void nidsd_http_read_stray_line(struct nidsd_http_scan *scan);
void nidsd_http_read_request_line(struct nidsd_http_scan *scan);
void nidsd_http_read_status_line(struct nidsd_http_scan *scan);
void nidsd_http_read_headers(struct nidsd_http_scan *scan);
void nidsd_http_read_trailers(struct nidsd_http_scan *scan);

/* At the end of the stream: parses as much of a head or of trailers as has come. */
void nidsd_http_finish_head(struct nidsd_http_scan *scan);
