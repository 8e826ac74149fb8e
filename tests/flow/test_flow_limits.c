/* At each memory cap, a connection that was there stays inspected, and the loss is counted. */
#include "engine/worker.h"
#include "tests/flow/talk.h"

static const char rule[] = "alert tcp any any -> any any (content:\"attack\"; sid:1;)";

static struct nidsd_slice filler(size_t length)
{
    static const uint8_t zeros[60000];
    return nidsd_slice_of(zeros, length);
}

/* The sender has the next port. Only the first connection's numbers are used again. */
static void next_client(struct engine_rig *rig)
{
    rig->ends[CLIENT].port++;
}

static void begin_attack(struct engine_rig *rig, const char *settings, struct engine_rig_end *saved)
{
    engine_rig_open(rig, rule, settings, NULL);
    engine_rig_connect(rig);
    engine_rig_say(rig, CLIENT, "att");
    memcpy(saved, rig->ends, sizeof(rig->ends));
}

static void end_attack(struct engine_rig *rig, const struct engine_rig_end *saved)
{
    memcpy(rig->ends, saved, sizeof(rig->ends));
    engine_rig_say(rig, CLIENT, "ack");
    assert_ends_with(rig, "1");
}

static void a_flood_does_not_evict_a_connection(void **state)
{
    static const char *const caps[] = { "flow.memcap=32 KiB", "stream.memcap=32 KiB" };
    static const uint8_t floods[] = { SYN, ACK, RST };
    for (size_t i = 0; i < NIDSD_COUNT_OF(caps) * NIDSD_COUNT_OF(floods); i++) {
        struct engine_rig rig;
        struct engine_rig_end saved[2];
        begin_attack(&rig, caps[i % 2], saved);
        for (size_t other = 0; other < 20; other++) {
            next_client(&rig);
            engine_rig_connect(&rig);
        }
        for (size_t packet = 0; packet < 500; packet++) {
            next_client(&rig);
            talk(&rig, CLIENT, floods[i / 2], "");
        }
        bool costs_nothing = floods[i / 2] == RST && i % 2;
        assert_int_equal(engine_rig_counter(&rig, "flow.get_used") == 0, costs_nothing);
        assert_counter(&rig, "packets.inspected", engine_rig_counter(&rig, "decoder.pkts"));
        end_attack(&rig, saved);
    }
}

static void a_syn_flood_does_not_evict_datagrams_at_the_stream_cap(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, "alert udp any any -> any any (flow:established; sid:1;)",
                    "stream.memcap=8 KiB", NULL);
    struct engine_rig_end asker = rig.ends[CLIENT];
    engine_rig_udp(&rig, CLIENT, filler(1));
    for (size_t packet = 0; packet < 100; packet++) {
        next_client(&rig);
        talk(&rig, CLIENT, SYN, "");
    }
    assert_counter(&rig, "tcp.ssn_memcap_drop", 0);
    rig.ends[CLIENT] = asker;
    engine_rig_udp(&rig, SERVER, filler(1));
    assert_ends_with(&rig, "1");
}

static void hoarded_data_does_not_starve_a_connection(void **state)
{
    for (uint32_t hole = 0; hole < 2; hole++) {
        struct engine_rig rig;
        struct engine_rig_end saved[2];
        begin_attack(&rig, "stream.reassembly.memcap=1 MiB", saved);
        for (size_t hoarder = 0; hoarder < 200; hoarder++) {
            next_client(&rig);
            engine_rig_connect(&rig);
            rig.ends[CLIENT].seq += hole;
            engine_rig_tcp(&rig, CLIENT, ACK, filler(30000));
        }
        assert_counter(&rig, "packets.skipped.stream.memcap", 0);
        assert_true(engine_rig_counter(&rig, "tcp.reassembly_early_flush") > 100);
        end_attack(&rig, saved);
    }
}

static void idle_flows_give_their_buffers_back_without_loss(void **state)
{
    struct engine_rig rig;
    struct engine_rig_end saved[2];
    begin_attack(&rig, "stream.reassembly.memcap=1 MiB", saved);
    for (size_t flow = 0; flow < 100; flow++) {
        next_client(&rig);
        engine_rig_connect(&rig);
        engine_rig_send(&rig, SERVER, filler(1100), 1100);
        engine_rig_send(&rig, CLIENT, filler(30000), 30000);
        talk(&rig, CLIENT, ACK, "");
    }
    assert_counter(&rig, "packets.skipped.stream.memcap", 0);
    assert_counter(&rig, "tcp.reassembly_early_flush", 0);
    end_attack(&rig, saved);
}

static void a_reset_flow_keeps_only_its_look_back(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, rule, NULL, NULL);
    engine_rig_connect(&rig);
    engine_rig_tcp(&rig, CLIENT, ACK, filler(60000));
    talk(&rig, CLIENT, RST, "");
    assert_in_range(rig.worker->tracker.data.used, 2048, 4096);
    engine_rig_close(&rig);
}

static void a_segment_that_finds_no_room_is_inspected_alone(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, rule, "stream.reassembly.memcap=16", NULL);
    engine_rig_connect(&rig);
    engine_rig_say(&rig, CLIENT, "attack");
    assert_counter(&rig, "packets.skipped.stream.memcap", 1);
    assert_ends_with(&rig, "1");
}

static void endless_holes_are_given_up(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, rule, NULL, NULL);
    engine_rig_connect(&rig);
    talk_aside(&rig, (struct aside){ CLIENT, ACK, "attack", .seq = 1 });
    for (int32_t i = 0; i < 5000; i++)
        talk_aside(&rig, (struct aside){ CLIENT, ACK, "x", .seq = 8 + 2 * i });
    assert_string_equal(engine_rig_alerts(&rig), "1");
    assert_counter(&rig, "packets.skipped.stream.memcap", 0);
    engine_rig_close(&rig);
}

static void each_packet_of_an_unparsed_flow_is_counted(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, rule, "app-layer.memcap=16", NULL);
    engine_rig_connect(&rig);
    engine_rig_say(&rig, CLIENT, "GET / HTTP/1.1\r\n\r\n");
    uint64_t at_first = engine_rig_counter(&rig, "packets.skipped.app.memcap");
    engine_rig_say(&rig, CLIENT, "GET /att");
    engine_rig_say(&rig, CLIENT, "ack HTTP/1.1\r\n\r\n");
    assert_counter(&rig, "packets.skipped.app.memcap", at_first + 2);
    assert_ends_with(&rig, "1");
}

static void a_lost_end_does_not_leave_bytes_waiting(void **state)
{
    for (int loses_fin = 0; loses_fin < 2; loses_fin++) {
        struct engine_rig rig;
        engine_rig_open(&rig, rule, NULL, NULL);
        engine_rig_connect(&rig);
        engine_rig_say(&rig, CLIENT, "no protocol that is known\n");
        rig.ends[SERVER].seq += loses_fin ? 0 : 100;
        engine_rig_send(&rig, SERVER, filler(20000), 1400);
        talk(&rig, SERVER, ACK, "attack");
        if (loses_fin)
            rig.ends[SERVER].seq++;
        else
            talk(&rig, SERVER, FIN | ACK, "");
        assert_counter(&rig, "detect.alert", 0);
        talk(&rig, CLIENT, FIN | ACK, "");
        assert_counter(&rig, "detect.alert", 1);
        assert_in_range(rig.worker->tracker.data.used, 0, 4096);
        assert_ends_with(&rig, "1");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flood_does_not_evict_a_connection),
        cmocka_unit_test(a_syn_flood_does_not_evict_datagrams_at_the_stream_cap),
        cmocka_unit_test(hoarded_data_does_not_starve_a_connection),
        cmocka_unit_test(idle_flows_give_their_buffers_back_without_loss),
        cmocka_unit_test(a_reset_flow_keeps_only_its_look_back),
        cmocka_unit_test(a_segment_that_finds_no_room_is_inspected_alone),
        cmocka_unit_test(endless_holes_are_given_up),
        cmocka_unit_test(each_packet_of_an_unparsed_flow_is_counted),
        cmocka_unit_test(a_lost_end_does_not_leave_bytes_waiting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
