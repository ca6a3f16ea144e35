"""CRDs that each spell out one field with its zero value."""

import copy
from functools import reduce
from operator import getitem

from support import crd

_VERSION = ("spec", "versions", 0)
_SCHEMA = (*_VERSION, "schema", "openAPIV3Schema", "properties", "list", "items")
_ZEROS = {
    ("spec",): {"preserveUnknownFields": False},
    ("spec", "names"): {"shortNames": [], "categories": []},
    _VERSION: {"deprecated": False, "selectableFields": [], "additionalPrinterColumns": []},
    (*_VERSION, "additionalPrinterColumns", 0): {"priority": 0, "description": "", "format": ""},
    _SCHEMA: {
        **dict.fromkeys(("description", "format", "title", "pattern"), ""),
        **dict.fromkeys(("nullable", "uniqueItems", "exclusiveMinimum", "exclusiveMaximum"), False),
        **dict.fromkeys(("x-kubernetes-int-or-string", "x-kubernetes-embedded-resource"), False),
        "required": [],
        "enum": [],
        "x-kubernetes-validations": [],
        "properties": {},
    },
    (*_SCHEMA, "additionalProperties"): {"description": "", "minLength": 0, "default": ""},
    (*_VERSION, "schema", "openAPIV3Schema", "properties", "list"): {"minItems": 0},
}


def zero_fields():
    """By the path of that field, each such CRD."""
    items = {"type": "object", "additionalProperties": {"type": "string"}}
    schema = {"type": "object", "properties": {"list": {"type": "array", "items": items}}}
    plain, found = crd("Thing"), {}
    plain["spec"]["versions"][0] |= {
        "schema": {"openAPIV3Schema": schema},
        "additionalPrinterColumns": [{"name": "a", "type": "string", "jsonPath": ".a"}],
    }
    for path, zeros in _ZEROS.items():
        for key, zero in zeros.items():
            found[(*path, key)] = body = copy.deepcopy(plain)
            reduce(getitem, path, body)[key] = zero
    return found
