/* The parts of a DNS message as Zeek's dns rows spell them. Results are constants or in the arena.
 */
#pragma once

#include "base/arena.h"
#include "proto/dns/message.h"

/* In lower case. A NetBIOS name is decoded instead, if it is well formed. */
struct nidsd_slice nidsd_dns_owner_text(const struct nidsd_dns_message *message,
                                        const struct nidsd_dns_record *record, bool is_netbios,
                                        struct nidsd_dns_name *room);
/* Empty for a record that rows leave out. */
struct nidsd_slice nidsd_dns_answer_text(const struct nidsd_dns_message *message,
                                         const struct nidsd_dns_record *record,
                                         struct nidsd_arena *arena);

struct nidsd_slice nidsd_dns_class_text(uint16_t class, struct nidsd_arena *arena);
struct nidsd_slice nidsd_dns_type_text(uint16_t type, bool is_netbios, struct nidsd_arena *arena);
struct nidsd_slice nidsd_dns_rcode_text(unsigned rcode, struct nidsd_arena *arena);
