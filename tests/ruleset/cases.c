#include "tests/ruleset/cases.h"

#include <stdio.h>

void run_cases(const char *header, case_sender *send, const struct rule_case *cases, size_t count)
{
    static struct engine_rig rig;
    size_t failures = 0;
    for (size_t i = 0; i < count; i++) {
        char rule[1024];
        snprintf(rule, sizeof(rule), "%s (%s sid:1;)", header, cases[i].options);
        engine_rig_open(&rig, rule, NULL, NULL);
        send(&rig, cases[i].bytes);
        enum verdict verdict = *engine_rig_finish(&rig) ? HIT : MISS;
        if (verdict != cases[i].verdict || *rig.messages) {
            print_error("case %zu, %s: %s %s\n", i, rule, verdict ? "hit" : "missed", rig.messages);
            failures++;
        }
        engine_rig_close(&rig);
    }
    assert_int_equal(failures, 0);
}

void send_datagram(struct engine_rig *rig, struct nidsd_slice payload)
{
    engine_rig_udp(rig, NIDSD_TO_SERVER, payload);
}

void send_post(struct engine_rig *rig, struct nidsd_slice body)
{
    char head[256];
    snprintf(head, sizeof(head),
             "POST /a/../b%%20c?x=1 HTTP/1.1\r\nHost: Example.COM\r\nUser-Agent: probe\r\n"
             "Cookie: k=v\r\nContent-Length: %zu\r\n\r\n",
             body.length);
    engine_rig_connect(rig);
    engine_rig_say(rig, NIDSD_TO_SERVER, head);
    engine_rig_send(rig, NIDSD_TO_SERVER, body, 1400);
    engine_rig_say(rig, NIDSD_TO_CLIENT, "HTTP/1.1 200 Fine\r\nContent-Length: 5\r\n\r\nreply");
    engine_rig_disconnect(rig);
}
