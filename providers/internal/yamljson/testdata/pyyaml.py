"""Reads a JSON list of YAML documents; writes each one's JSON, or "" if PyYAML refuses it."""

import base64
import datetime
import json
import math
import sys

import yaml


def plain(value: object) -> object:
    if isinstance(value, dict):
        return {key(k): plain(v) for k, v in value.items()}
    if isinstance(value, (list, tuple, set)):
        return [plain(v) for v in value]
    if isinstance(value, datetime.date):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", ".inf").replace("nan", ".nan")
    if isinstance(value, str):  # join surrogate pairs, as a JSON reader would
        return value.encode("utf-16", "surrogatepass").decode("utf-16")
    return value


def key(value: object) -> str:
    value = plain(value)
    return value if isinstance(value, str) else json.dumps(value)


def convert(document: str) -> str:
    try:
        value = yaml.safe_load(document)
    except (yaml.YAMLError, ValueError, KeyError):
        return ""
    return json.dumps(plain(value), separators=(",", ":"), ensure_ascii=False)


json.dump([convert(d) for d in json.load(sys.stdin.buffer)], sys.stdout)
