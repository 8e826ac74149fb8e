"""fill.py man|bash|zsh FLAG_TABLE TEMPLATE: prints the template with @FLAGS@ written out."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

TEXT = r'"(?:[^"\\]|\\.)*"'
ROW = re.compile(rf"\{{ (?:'(\w)'|[A-Z][\w()]*),\s+(NULL|{TEXT}),\s+(NULL|{TEXT}),\s+({TEXT})")

# What completes an argument, by its name in the table: for compgen, and for zsh.
COMPLETERS = {
    "PATH": ("-f", "_files"),
    "FILE": ("-f", "_files"),
    "SOCKET": ("-f", "_files"),
    "DIR": ("-d", "_files -/"),
    "LOGDIR": ("-d", "_files -/"),
    "IFACE": ('-W "$(command ls /sys/class/net)"', "_net_interfaces"),
    "PEER": ('-W "$(command ls /sys/class/net)"', "_net_interfaces"),
    "USER": ("-u", "_users"),
    "GROUP": ("-g", "_groups"),
}
CHOICES = {
    "--capture": "af-packet af-xdp dpdk pcap",
    "--runmode": "single workers autofp",
    "-A": "fast full console csv unified2 none",
    "--log-packets": "all alerts tag",
}


@dataclass
class Flag:
    spellings: list[str]
    argument: str  # as -h shows it: "", "FILE", "[FILE]" or "[=IFACE]"
    help: str

    @property
    def argument_name(self) -> str:
        return self.argument[1:-1].lstrip("=") if self.argument.startswith("[") else self.argument

    @property
    def completers(self) -> tuple[str, str]:
        name = self.argument_name
        words = name.replace("|", " ") if "|" in name else CHOICES.get(self.spellings[0])
        if words:
            return f'-W "{words}"', f"({words})"
        return COMPLETERS.get(name, ('-W ""', " "))


def unquoted(literal: str) -> str:
    return "" if literal == "NULL" else re.sub(r"\\(.)", r"\1", literal[1:-1])


def read_flags(source: str) -> list[Flag]:
    flags = []
    for letter, name, argument, text in ROW.findall(source):
        spellings = [f"-{letter}"] if letter else []
        if unquoted(name):
            spellings.append(f"--{unquoted(name)}")
        flags.append(Flag(spellings, unquoted(argument), unquoted(text)))
    return flags


def roff(text: str) -> str:
    return text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def for_man(flags: list[Flag]) -> list[str]:
    lines = []
    for flag in flags:
        term = ", ".join(rf"\fB{roff(spelling)}\fR" for spelling in flag.spellings)
        if flag.argument:
            space = "" if flag.argument.startswith("[=") else " "
            term += rf"{space}\fI{roff(flag.argument)}\fR"
        lines += [".TP", term, rf"\&{roff(flag.help)}"]
    return lines


def for_bash(flags: list[Flag]) -> list[str]:
    spellings = " ".join(spelling for flag in flags for spelling in flag.spellings)
    lines = [f'    local flags="{spellings}"', "    case $flag in"]
    for flag in flags:
        if flag.argument:
            # An argument that must be joined by "=" is not the next word.
            endings = ["="] if flag.argument.startswith("[=") else ["", "="]
            names = "|".join(name + ending for name in flag.spellings for ending in endings)
            lines.append(f"    {names}) kind=({flag.completers[0]}) ;;")
    return [*lines, "    esac"]


def for_zsh(flags: list[Flag]) -> list[str]:
    lines = []
    for flag in flags:
        summary = re.sub(r"([][\\:])", r"\\\1", flag.help).replace("'", r"'\''")
        name = flag.argument_name.replace(":", r"\:")
        colons = "::" if flag.argument.startswith("[") else ":"
        argument = f"{colons}{name}:{flag.completers[1]}" if flag.argument else ""
        for spelling in flag.spellings:
            joint = "=" if spelling.startswith("--") else "+"
            if flag.argument.startswith("[="):
                joint = "=-"
            lines.append(f"    '*{spelling}{joint if argument else ''}[{summary}]{argument}' \\")
    return lines


if __name__ == "__main__":
    language, table, template = sys.argv[1:]
    write = {"man": for_man, "bash": for_bash, "zsh": for_zsh}[language]
    flag_text = "\n".join(write(read_flags(Path(table).read_text())))
    sys.stdout.write(Path(template).read_text().replace("@FLAGS@", flag_text))
