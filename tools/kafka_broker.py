"""A real Kafka broker, alone in KRaft mode, on the loopback of a network namespace."""

from __future__ import annotations

import json
import socket
import subprocess
from pathlib import Path
from typing import Any

from rig import Namespace, RigError, wait_until

VERSION = "3.9.1"
PORT = 9092
ADDRESS = f"127.0.0.1:{PORT}"
PATIENCE = 300.0

PROJECT = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>nidsd</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
    <version>{VERSION}</version>
  </dependency></dependencies>
</project>
"""

PROPERTIES = f"""process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:9093
listeners=PLAINTEXT://{ADDRESS},CONTROLLER://127.0.0.1:9093
controller.listener.names=CONTROLLER
num.partitions=4
offsets.topic.replication.factor=1
log.cleaner.enable=false
log.dirs=data
"""


def fetch(jars: Path) -> None:
    """Has Maven put the broker and what it needs in this folder, unless they are there."""
    if (jars / VERSION).exists():
        return
    jars.mkdir(parents=True, exist_ok=True)
    (jars / "pom.xml").write_text(PROJECT)
    command = ["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=."]
    subprocess.run(command, cwd=jars, check=True)
    (jars / VERSION).touch()


class Broker:
    """Keeps its data in the folder. Closing the namespace ends it."""

    def __init__(self, namespace: Namespace, jars: Path, folder: Path) -> None:
        self._namespace = namespace
        self._folder = folder
        self._java = ["java", "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        self._java += ["-XX:-UsePerfData", "-cp", f"{jars.resolve()}/*"]
        (folder / "broker.properties").write_text(PROPERTIES)
        storage = ["kafka.tools.StorageTool", "format", "-c", "broker.properties"]
        namespace.run(*self._java, *storage, "-t", "bmlkc2QtZmxlZXQtdGVzdA", cwd=folder)

    def _listens(self) -> bool:
        if self._process.poll() is not None:
            raise RigError(f"the broker ended: {(self._folder / 'broker.log').read_text()}")
        with self._namespace.socket(socket.AF_INET, socket.SOCK_STREAM) as client:
            return client.connect_ex(("127.0.0.1", PORT)) == 0

    def start(self) -> None:
        command = [*self._java, "kafka.Kafka", "broker.properties"]
        with (self._folder / "broker.log").open("ab") as log:
            self._process = self._namespace.start(
                *command, cwd=self._folder, stdout=log, stderr=log
            )
        wait_until(self._listens, "the broker", PATIENCE)

    def stop(self, signal: int) -> None:
        self._process.send_signal(signal)
        self._process.wait(PATIENCE)

    def consume(self, topic: str) -> list[dict[str, Any]]:
        """Every message so far, as kcat describes it. An unknown topic has none."""
        command = ["kcat", "-C", "-b", ADDRESS, "-t", topic, "-e", "-q", "-J"]
        done = self._namespace.run(*command, check=False, timeout=PATIENCE)
        return [json.loads(line) for line in done.stdout.split("\n") if line]
