"""Files that sops has encrypted. They are rendered with placeholders, and so need no key."""

import hashlib
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from pathlib import Path

from manifest_fixups._data import JsonObject, JsonValue, mapping_at, mappings_at
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import text_at, texts_at
from manifest_fixups._model.files import parts_of, parts_of_file, read_text
from manifest_fixups._yaml.verified import write
from manifest_fixups.render._run.context import Context

ENCRYPTED = r"ENC\[AES256_GCM,data:([^,\s]*),iv:([^,\s]*),tag:[^,\s]*,type:(\w+)\]"
# helm-secrets has these. Those that import a key name it ahead of a question mark.
_SCHEME = re.compile(
    r"(?:secrets|sops)://\??|secrets\+(?:gpg|age)-import(?:-kubernetes)?://[^?]*\?"
)
_BEHAVIOR, _NEEDS_HASH = (f"kustomize.config.k8s.io/{key}" for key in ("behavior", "needs-hash"))


def without_scheme(values_file: str) -> str:
    """Return the path of a values file without the scheme of helm-secrets, if it has that."""
    found = _SCHEME.match(values_file)
    return values_file[found.end() :] if found else values_file


def with_placeholders(content: JsonValue) -> JsonValue:
    """Return the content of a sops file as if it were decrypted."""
    if isinstance(content, dict) and "mac" in mapping_at(content, "sops"):
        content = {key: value for key, value in content.items() if key != "sops"}
    return _replaced(content)


def _replaced(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _replaced(item) for key, item in value.items()}
    if isinstance(value, list):
        # sops keeps a comment in a list as an item of it.
        return [_replaced(item) for item in value if not str(item).endswith(",type:comment]")]
    found = re.fullmatch(ENCRYPTED, value) if isinstance(value, str) else None
    if not found:
        return value
    # sops keeps the text of a value that is not edited, so a placeholder changes with its value.
    digest = hashlib.sha256(found[0].encode()).hexdigest()[:12]
    number = 1 + int(digest, 16) % 9999
    # The brackets tell `check` that something else will be there.
    return {"int": number, "float": number / 2, "bool": True}.get(found[3], f"<encrypted-{digest}>")


def without_ksops(content: JsonObject, folder: str, context: Context) -> JsonObject:
    """Return the `content` of a kustomization with plain files in place of its ksops generators.

    The files are written into its `folder`.
    """
    generators, objects = [], list[JsonObject]()
    for entry in texts_at(content, "generators"):
        path = os.path.join(folder, entry)
        text = read_text(context.confined(path)) if os.path.isfile(path) else entry
        if "ksops" not in text or (text == entry and "\n" not in text):
            generators.append(entry)
            continue
        for config, _, _ in parts_of(text, may_repeat=True):
            if text_at(config, "kind") == "ksops":
                objects += _generated(config, folder, context)
            else:
                generators.append(write(config))
    if generators == texts_at(content, "generators"):
        return content
    resources = texts_at(content, "resources")
    for number, body in enumerate(objects):
        annotations = mapping_at(body, "metadata", "annotations")
        is_generated = body.get("kind") == "Secret" and {_BEHAVIOR, _NEEDS_HASH} & {*annotations}
        name = f".decrypted-{number}.yaml"
        (generators if is_generated else resources).append(name)
        text = write(_secret_generator(body) if is_generated else body)
        Path(context.confined(os.path.join(folder, name))).write_text(text, "utf-8")
    return content | {"generators": generators, "resources": resources}


def _generated(config: JsonObject, folder: str, context: Context) -> Iterator[JsonObject]:
    """Yield the objects that one configuration of ksops gives."""

    def path_of(name: str) -> str:
        return context.confined(os.path.normpath(os.path.join(folder, name)))

    for path in map(path_of, texts_at(config, "files")):
        for content, _, _ in parts_of_file(path):
            yield _decrypted_object(content, path)
    for entry in mappings_at(config, ("secretFrom", "*")):
        values = {}
        for written in (*texts_at(entry, "files"), *texts_at(entry, "binaryFiles")):
            key, _, name = written.rpartition("=")
            digest = hashlib.sha256(read_text(path_of(name)).encode()).hexdigest()[:12]
            values[key or os.path.basename(name)] = f"<encrypted-{digest}>"
        for name in texts_at(entry, "envs"):
            for key, value in re.findall(
                r"(?m)^(?!sops_|#)([^=\s]+)=(.*)", read_text(path_of(name))
            ):
                values[key] = str(_replaced(value.strip()))
        own: JsonObject = {key: entry[key] for key in ("metadata", "type") if key in entry}
        yield {"apiVersion": "v1", "kind": "Secret", **own, "stringData": values}


def _decrypted_object(content: JsonValue, path: str) -> JsonObject:
    names = (text_at(content, "kind"), text_at(content, "metadata", "name"))
    if any(re.match(ENCRYPTED, name) for name in names):
        problem = "even its kind or its name is encrypted, so what it makes is not known"
        advice = "encrypt it with `--encrypted-regex '^(data|stringData)$'`"
        raise ConfigError(f"{problem}; {advice}", file=path)
    body = mapping_at(with_placeholders(content))
    if body.get("kind") == "Secret":
        for key, value in mapping_at(content, "data").items():
            if re.match(ENCRYPTED, str(value)):
                body["data"][key] = b64encode(str(body["data"][key]).encode()).decode()
    return body


def _secret_generator(secret: JsonObject) -> JsonObject:
    """Return the built-in generator for a Secret that asks for a hash or a merge."""
    metadata = mapping_at(secret, "metadata")
    annotations = dict(mapping_at(metadata, "annotations"))
    behavior, needs_hash = (text_at(annotations.pop(key, "")) for key in (_BEHAVIOR, _NEEDS_HASH))
    data = mapping_at(secret, "data").items()
    values = {key: b64decode(f"{text}==").decode(errors="replace") for key, text in data}
    values |= mapping_at(secret, "stringData")
    return {
        "apiVersion": "builtin",
        "kind": "SecretGenerator",
        "metadata": {key: metadata[key] for key in ("name", "namespace") if key in metadata},
        "behavior": behavior or "create",
        "type": secret.get("type", "Opaque"),
        "literals": [f"{key}={value}" for key, value in values.items()],
        "options": {
            "labels": mapping_at(metadata, "labels"),
            "annotations": annotations,
            "disableNameSuffixHash": needs_hash != "true",
        },
    }
