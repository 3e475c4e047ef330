"""The command line. Most flags are the library's options, which the library checks."""

import argparse
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from .. import _library
from .terminal import printable


class Flag(NamedTuple):
    key: str
    values: str
    help: str
    action: str = "store"


_REGISTRY = (
    Flag("registry_url", "URL", "a Confluent Schema Registry"),
    Flag("subject", "NAME", "the subject whose schema fixes the columns"),
    Flag("registry_user", "NAME", "the password is $WIRECOL_REGISTRY_PASSWORD"),
    Flag("registry_header", "'NAME: VALUE'", "an HTTP header; may be repeated", "append"),
    Flag("registry_ca_file", "FILE", "the certificates to trust, as PEM"),
    Flag("registry_cert_file", "FILE", "a client certificate, as PEM"),
    Flag("registry_key_file", "FILE", "its key, as PEM"),
    Flag("registry_timeout", "SECONDS", "for each request"),
    Flag("registry_retries", "N", "after a failed request"),
    Flag("unknown_schema", "fail|reject|reader", "a schema id that the registry does not know"),
)
_DECODER = (
    Flag("columns", "PATH,...", "keep only these fields, such as id,items.sku", "extend"),
    Flag("explode", "PATH", "make a row of each element of this repeated field"),
    Flag("enums", "name|number", "what an enum becomes"),
    Flag("timestamp_unit", "us|s|ms|ns", "of timestamps and durations"),
    Flag("well_known", "convert|struct", "what Timestamp and the other well-known types become"),
    Flag("recursive", "json|bytes", "what a recursive field becomes"),
    Flag("recursion_depth", "N", "how many more levels of it to spell out"),
    Flag("required", "check|ignore", "a missing required field"),
    Flag("logical_types", "convert|raw", "what Avro's logical types become"),
    Flag("mapping", "native|flink", "the rules for types and absent fields"),
    Flag("read_default_values", "false|true", "as in Flink, with --mapping flink"),
    Flag("prefix", "none|confluent", "what precedes each message"),
    Flag("null_messages", "null_row|skip|reject", "what a Kafka tombstone becomes"),
    Flag("tombstone_column", "NAME", "add a column that marks tombstones"),
    Flag("key_format", "raw|string", "of Kafka keys"),
    Flag("value_format", "message|raw|string", "of Kafka values"),
    Flag("max_depth", "N", "the limit on nesting"),
    Flag("max_columns", "N", "the limit on columns, at all levels"),
    Flag("max_message_bytes", "SIZE", "the limit on one message"),
    Flag("max_batch_bytes", "SIZE", "the limit on one decoded batch"),
)
_ORC = (
    Flag("compression", "zstd|none|zlib|snappy|lz4", "the codec"),
    Flag("compression_level", "N", "the codec's level"),
    Flag("compression_block_size", "SIZE", "how much is compressed at a time"),
    Flag("stripe_size", "SIZE", "of a stripe, which is held in memory"),
    Flag("row_index_stride", "N", "the rows in a row group"),
    Flag("dictionary_threshold", "SHARE", "the most distinct strings for a dictionary"),
    Flag("bloom_filter_columns", "PATH,...", "the columns that get bloom filters", "extend"),
    Flag("bloom_filter_fpp", "RATE", "their rate of false positives"),
    Flag("long_string_statistics", "bounds|exact", "of strings over 1,024 bytes"),
    Flag("calendar", "proleptic|hybrid", "for dates before 1582"),
    Flag("pre_epoch", "refuse|apache", "instants in the last second before 1970"),
)

_STATUSES = """exit status:
  0  done, also if bad messages were skipped on request
  1  failed; no output was written
  2  a bad flag or option, or refused credentials
  3  an input was cut short or damaged; the messages before that were kept
  4  the registry could not answer; try again"""


def decoder_options(args: argparse.Namespace) -> dict[str, Any]:
    options = _given(args, _DECODER + _REGISTRY)
    if args.registry_url:
        # Other users can read a command line, so secrets come from the environment.
        for key in ("registry_password", "registry_token"):
            options[key] = os.environ.get(f"WIRECOL_{key.upper()}") or None
    return {**options, "version": args.subject_version}


def orc_options(args: argparse.Namespace) -> dict[str, Any]:
    return _given(args, _ORC)


def _given(args: argparse.Namespace, flags: tuple[Flag, ...]) -> dict[str, Any]:
    return {flag.key: getattr(args, flag.key) for flag in flags}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation would stop working once a new flag shared its start.
        settings.update(allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter)
        super().__init__(**settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"wirecol: error: {printable(message)}; see `{self.prog} --help`\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        print("wirecol", _library.version())
        parser.exit()


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    # argparse leaves over the inputs that come after a flag, if any came before it.
    args, rest = parser.parse_known_args(argv)
    if flags := [word for word in rest if word.startswith("-") and word != "-"]:
        parser.error(f"{args.command} has no flag {flags[0]}")
    args.inputs += rest
    return args


def _parser() -> argparse.ArgumentParser:
    root = _Parser(prog="wirecol", description="Protobuf and Avro messages to Arrow and ORC.")
    root.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, usage: str, summary: str, inputs: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name,
            usage=f"wirecol {name} {usage} [schema flags] [flags]",
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=_STATUSES,
        )
        sub.add_argument(
            "inputs", nargs=inputs, metavar="IN", help="a file, maybe gzip or zstd; - is stdin"
        )
        return sub

    convert = command("convert", "IN... -o OUT.orc", "convert files of messages to ORC", "+")
    convert.add_argument("-o", "--output", required=True, metavar="OUT.orc", help="- is stdout")
    convert.add_argument(
        "--max-file-size",
        type=_size,
        metavar="SIZE",
        help="roll to OUT-00000.orc, OUT-00001.orc...",
    )
    convert.add_argument(
        "--rejects", metavar="FILE", help="skip bad messages and keep them, as JSON lines or .orc"
    )
    convert.add_argument(
        "--threads",
        type=_count,
        default=len(os.sched_getaffinity(0)),
        metavar="N",
        help="by default, one for each core",
    )
    convert.add_argument(
        "--batch-rows",
        type=_count,
        default=32768,  # with a quarter of that, threads wait for each other more often
        metavar="N",
        help="messages decoded at a time; 32768",
    )
    convert.add_argument("-q", "--quiet", action="store_true", help="no progress bar or summary")

    head = command("head", "IN...", "print the first rows, as JSON lines", "+")
    head.add_argument("-n", "--rows", type=_count, default=10, metavar="N", help="how many; 10")

    schema = command("schema", "[IN]", "print the Arrow and ORC schemas", "*")

    for sub in (convert, head):
        sub.add_argument("--on-error", choices=("fail", "skip"), help="what to do at a bad message")
        sub.add_argument(
            "--input-compression",
            metavar="auto|none|gzip|zstd",
            help="auto goes by the first bytes",
        )
    for sub in (convert, head, schema):
        _add_decoding(sub)
    _add_flags(convert.add_argument_group("ORC (the first value is the default)"), _ORC)
    return root


def _add_decoding(sub: argparse.ArgumentParser) -> None:
    sub.add_argument(
        "--framing",
        metavar="NAME",
        help="varint (the default), single, u32be, u32le, grpc, base64, hex, kafka or avro",
    )
    group = sub.add_argument_group("schema (an Avro container file carries its own)")
    one = group.add_mutually_exclusive_group()
    one.add_argument(
        "--proto", action="append", metavar="FILE", help=".proto text; may be repeated"
    )
    one.add_argument("--descriptor", metavar="FILE", help="a serialized FileDescriptorSet")
    one.add_argument("--avro", metavar="FILE", help="an Avro schema")
    group.add_argument("-I", "--include", action="append", metavar="DIR", help="where imports are")
    group.add_argument("--message", metavar="NAME", help="the message type, such as shop.Order")

    group = sub.add_argument_group("registry (a bearer token is $WIRECOL_REGISTRY_TOKEN)")
    _add_flags(group, _REGISTRY)
    group.add_argument("--subject-version", metavar="N", help="by default the latest")

    group = sub.add_argument_group("decoding (the first value is the default)")
    group.add_argument(
        "--schema",
        metavar="FILE",
        help="take the columns and types of an Arrow, ORC or Parquet file",
    )
    _add_flags(group, _DECODER)


def _add_flags(group: Any, flags: tuple[Flag, ...]) -> None:
    for flag in flags:
        group.add_argument(
            "--" + flag.key.replace("_", "-"),
            metavar=flag.values,
            help=flag.help,
            action=flag.action,
            type=_names if flag.action == "extend" else str,
        )


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _size(text: str) -> int:
    match = re.fullmatch(r"(\d+) *(b|kib|mib|gib|)", text.lower())
    if not match or int(match[1]) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size, such as 4096, 512KiB or 1GiB")
    return int(match[1]) << {"kib": 10, "mib": 20, "gib": 30}.get(match[2], 0)
