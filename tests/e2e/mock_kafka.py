"""librdkafka's own mock cluster, of one broker on the loopback, inside the test's process."""

import json
import subprocess
from ctypes import CDLL, c_char_p, c_int, c_size_t, c_void_p, create_string_buffer

PRODUCER = 0
BROKER = 1
PRODUCE_REQUEST = 0
OUT_OF_ORDER_SEQUENCE = 45  # fatal to an idempotent producer


class MockKafka:
    def __enter__(self):
        self._library = CDLL("librdkafka.so.1")
        conf = self._call("conf_new", c_void_p)
        error = create_string_buffer(512)
        self._call("conf_set", c_int, c_void_p(conf), b"log_level", b"0", error, c_size_t(512))
        client = self._call("new", c_void_p, PRODUCER, c_void_p(conf), error, c_size_t(512))
        self._client = c_void_p(client)
        self._cluster = c_void_p(self._call("mock_cluster_new", c_void_p, self._client, 1))
        self.address = self._call("mock_cluster_bootstraps", c_char_p, self._cluster).decode()
        return self

    def __exit__(self, *_):
        self._call("mock_cluster_destroy", None, self._cluster)
        self._call("destroy", None, self._client)

    def _call(self, name, result, *arguments):
        function = getattr(self._library, "rd_kafka_" + name)
        function.restype = result
        return function(*arguments)

    def go_down(self):
        self._call("mock_broker_set_down", c_int, self._cluster, BROKER)

    def come_up(self):
        self._call("mock_broker_set_up", c_int, self._cluster, BROKER)

    def refuse_next(self, error):
        arguments = (self._cluster, PRODUCE_REQUEST, c_size_t(1), error)
        self._call("mock_push_request_errors", None, *arguments)

    def consume(self, topic):
        """Every message so far, as kcat describes it."""
        command = ["kcat", "-C", "-b", self.address, "-t", topic, "-e", "-q", "-J"]
        command += ["-X", "fetch.wait.max.ms=1"]
        done = subprocess.run(command, capture_output=True, check=True, timeout=120)
        return [json.loads(line) for line in done.stdout.splitlines()]
