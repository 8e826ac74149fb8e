"""Multiplies a file of one-line rules into N times as many distinct ones, on standard output.

Each copy depends only on its number, so a smaller set is the start of a larger one. A copy only
alerts, and its variables have names of their own, so it cannot change what another one raises.
"""

from __future__ import annotations

import argparse
import random
import re
import string
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

FIRST_SID = 2_000_000_000
KEEPS_LITERALS = 0.1  # the share of realistic copies that do
SHARED_LITERAL = "login"

_RULE = re.compile(r"\s*[a-z]+\s+([^(]*)\((.*)\)\s*$")
_WORD = re.compile(r"!?\[.*?\](?=\s|$)|\S+")
_OPTION = re.compile(r"\s*([\w.-]+)\s*(?::\s*((?:[^;\\]|\\.)*))?;")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
_CONTENT_PART = re.compile(r"\|[^|]*\||\\.|[^|\\]+")
_REGEX_PART = re.compile(
    r"\\x..|\\[gkpP][{<].*?[}>]|\\.|\[(?:\\.|\[:\w+:\]|[^]])*\]|\(\?P?<\w+>|\(\?P[=>]\w+|"
    r"\(\?[a-z-]*|([A-Za-z]{3,})"
)
_IPV4 = re.compile(r"\b(\d+)\.\d+\.\d+\.(\d+)\b")
_ALPHABETS = (string.digits, "abcdef", "ABCDEF", string.ascii_lowercase, string.ascii_uppercase)
_NOT_COPIED = {"sid", "bypass", "config", "activates", "activated_by", "count"}


@dataclass
class Rule:
    header: list[str]  # from the protocol on; Snort 3's may have no more than that
    options: list[tuple[str, str]]

    def text(self, sid: int) -> str:
        options = "".join(
            f"{key}:{value}; " if value else f"{key}; " for key, value in self.options
        )
        return f"alert {' '.join(self.header)} ({options}sid:{sid};)\n"


def parse(line: str) -> Rule | None:
    found = _RULE.match(line)
    if not found:
        return None
    options = [option for option in _OPTION.findall(found[2]) if option[0] not in _NOT_COPIED]
    return Rule(_WORD.findall(found[1]), options)


def _respell(text: str, chance: random.Random) -> str:
    """Keeps the length and the kind of each character, so a digest stays a digest."""
    letters = list(text)
    places = [i for i, letter in enumerate(text) if letter.isascii() and letter.isalnum()]
    for i in chance.sample(places, min(len(places), 1 + len(places) // 3)):
        alphabet = next(alphabet for alphabet in _ALPHABETS if text[i] in alphabet)
        letters[i] = chance.choice(alphabet.replace(text[i], ""))
    return "".join(letters)


def _vary_content(value: str, chance: random.Random) -> str:
    """Bytes in hexadecimal within a text are mostly its punctuation, and stay."""
    quoted = _QUOTED.match(value)
    if not quoted:
        return value
    parts = _CONTENT_PART.findall(quoted[1])
    is_text = sum(len(part) for part in parts if part[0] not in "|\\") >= 4
    kept = "|\\" if is_text else "\\"
    varied = [part if part[0] in kept else _respell(part, chance) for part in parts]
    return f'"{"".join(varied)}"{value[quoted.end():]}'


def _vary_regex(value: str, copy: int) -> str:
    """Rules that share one do so in each copy too, so that N copies have N times as many.

    One without a word to change gains a comment, and is still compiled for each copy.
    """
    chance = random.Random(f"{copy} {value}")
    pattern, slash, flags = value.rpartition("/")
    varied = _REGEX_PART.sub(
        lambda part: _respell(part[1], chance) if part[1] else part[0], pattern
    )
    return (f"{pattern}(?#{copy})" if varied == pattern else varied) + slash + flags


def _rename_state(key: str, value: str, copy: int) -> str:
    items = [item.strip() for item in value.split(",")]
    place = 0 if key == "flowint" else 1
    if place < len(items):
        items[place] = re.sub(r"[^|&]+", rf"\g<0>.{copy}", items[place])
    return ",".join(items)


def _vary_header(header: list[str], moves_ports: bool, chance: random.Random) -> list[str]:
    def move_host(host: re.Match[str]) -> str:
        return f"{host[1]}.{chance.randrange(256)}.{chance.randrange(256)}.{host[2]}"

    return [
        str(chance.randrange(1024, 65536))
        if word.isdigit() and moves_ports
        else _IPV4.sub(move_host, word)
        for word in header
    ]


def realistic(rule: Rule, copy: int, number: int, chance: random.Random) -> Rule:
    if copy == 0:
        return Rule(list(rule.header), list(rule.options))
    keeps = chance.random() < KEEPS_LITERALS
    contents = [
        value for key, value in rule.options if key.endswith("content") and value[:1] == '"'
    ]
    longest = max(contents, key=len, default="")
    options = []
    for key, value in rule.options:
        if value in contents and not keeps and (value == longest or chance.random() < 0.3):
            value = _vary_content(value, chance)
        elif key == "pcre":
            value = _vary_regex(value, copy)
        elif key in ("flowbits", "flowint", "xbits", "hostbits"):
            value = _rename_state(key, value, copy)
        options.append((key, value))
    return Rule(_vary_header(rule.header, keeps or chance.random() < 0.3, chance), options)


def own_header(rule: Rule, copy: int, number: int, chance: random.Random) -> Rule:
    """Wide lists that overlap, each shared by many rules, in a combination that none shares.

    A rule with hardly any content keeps its header, or it would alert on every packet.
    """
    rule = realistic(rule, copy, number, chance)
    is_selective = any(key == "content" and len(value) > 6 for key, value in rule.options)
    for side in (1, 4) if len(rule.header) == 6 and is_selective else ():
        rule.header[side] = f"!10.{chance.randrange(30)}.0.0/{chance.choice((16, 22))}"
        low = chance.randrange(30) ** 2
        rule.header[side + 1] = f"{low}:{65535 - 2000 * chance.randrange(30)}"
    return rule


def own_flowbit(rule: Rule, copy: int, number: int, chance: random.Random) -> Rule:
    """Every rule sets a bit of its own, and every fourth asks for that of the one before."""
    rule = realistic(rule, copy, number, chance)
    if number % 4 == 3:
        rule.options.append(("flowbits", f"isset,own.{copy}.{number - 1}"))
    rule.options.append(("flowbits", f"set,own.{copy}.{number}"))
    return rule


def one_literal(rule: Rule, copy: int, number: int, chance: random.Random) -> Rule:
    """Only the four bytes after it tell the rules apart."""
    test = f"4,=,{chance.getrandbits(32)},0,relative"
    return Rule(rule.header, [("content", f'"{SHARED_LITERAL}"'), ("byte_test", test)])


SHAPES: dict[str, Callable[[Rule, int, int, random.Random], Rule]] = {
    "realistic": realistic,
    "own-header": own_header,
    "own-flowbit": own_flowbit,
    "one-literal": one_literal,
}


def multiply(lines: list[str], times: int, shape: str) -> Iterator[str]:
    """The first realistic copy is the rules themselves. The others have sids from FIRST_SID on."""
    parsed = [(line, rule) for line in lines if (rule := parse(line))]
    for copy in range(times):
        chance = random.Random(copy)
        for number, (line, rule) in enumerate(parsed):
            if copy == 0 and shape == "realistic":
                yield line + "\n"
            else:
                varied = SHAPES[shape](rule, copy, number, chance)
                yield varied.text(FIRST_SID + copy * len(parsed) + number)


def read_lines(path: Path) -> list[str]:
    """In Latin-1, so that any bytes come out as they went in."""
    return path.read_text("latin-1").split("\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", type=Path)
    parser.add_argument("times", type=int, metavar="N")
    parser.add_argument("--shape", choices=SHAPES, default="realistic")
    options = parser.parse_args()
    try:
        for text in multiply(read_lines(options.rules), options.times, options.shape):
            sys.stdout.buffer.write(text.encode("latin-1"))
    except OSError as error:
        sys.exit(f"multiply_rules.py: {error}")


if __name__ == "__main__":
    main()
