"""Modbus/TCP, with mbpoll and pymodbus's server."""

import subprocess

from trial import Trial

PYTHON = "/usr/bin/python3"  # the one that Debian's modules are for
SERVER = """
import sys
from pymodbus.datastore import ModbusSequentialDataBlock, ModbusServerContext, ModbusSlaveContext
from pymodbus.server import StartTcpServer

tables = {name: ModbusSequentialDataBlock(0, [0] * 100) for name in ("co", "di", "hr", "ir")}
context = ModbusServerContext(slaves=ModbusSlaveContext(**tables), single=True)
StartTcpServer(context=context, address=("127.0.0.1", int(sys.argv[1])))
"""
RULES = """
alert modbus any any -> any any (modbus:access write holding, address 11, value >17000; sid:1;)
alert modbus any any -> any any (modbus:unit 7, access write coils, address 3, value 1; sid:2;)
alert modbus any any -> any any (modbus:access write holding, address 10, value >17000; sid:3;)
"""


class Modbus(Trial):
    programs = ("mbpoll", PYTHON)
    types = ("modbus",)

    def poll(self, port, options, *values):
        """Returns mbpoll's exit status. It counts addresses from 1, as rules do."""
        command = ("mbpoll", "-1", "-o", "10", "-a", "7", "-p", str(port), *options.split())
        client = self.namespace.start(
            *command, "127.0.0.1", *values, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        return client.wait(timeout=60)

    def converse(self, port):
        if subprocess.run([PYTHON, "-c", "import pymodbus.server"], check=False).returncode:
            self.excuse("pymodbus is not installed")
        self.serve(PYTHON, "-c", SERVER, str(port), port=port)
        self.assertEqual(self.poll(port, "-t 4 -r 10", "16706", "17220"), 0)  # "ABCD"
        self.assertEqual(self.poll(port, "-t 4 -r 10 -c 2"), 0)
        self.assertEqual(self.poll(port, "-t 0 -r 3", "1"), 0)
        self.assertNotEqual(self.poll(port, "-t 3 -r 500"), 0)

        result = self.observe(RULES)
        records = [record["modbus"] for record in result.records("modbus")]
        by_function = {record["request"]["function_code"]: record for record in records}
        self.assertEqual(len(records), 4)
        write, read = by_function["WrMultRegs"], by_function["RdHoldRegs"]
        self.assert_has(
            write["request"], unit_id=7, write={"address": 9, "quantity": 2, "data": "ABCD"}
        )
        self.assert_has(write["response"], error_flags="NONE", write={"address": 9, "data": 2})
        self.assert_has(read["request"], read={"address": 9, "quantity": 2})
        self.assert_has(read["response"], read={"data": "ABCD"})
        self.assert_has(
            by_function["WrSingleCoil"]["response"], write={"address": 2, "data": 0xFF00}
        )
        self.assert_has(
            by_function["RdInputRegs"]["response"], exception={"raw": 2, "code": "IllegalDataAddr"}
        )
        self.assertEqual(sorted(result.sids), [1, 2])
        self.assertEqual(result.records("anomaly"), [])

    def test_reads_writes_and_an_exception_have_their_records(self):
        self.converse(502)

    def test_the_same_on_another_port(self):
        self.converse(15020)
