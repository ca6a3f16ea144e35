"""Resources, manifests, selectors and typed views."""

from manifest_fixups._model.identity import Identity, Origin
from manifest_fixups._model.loading import load, loads
from manifest_fixups._model.manifest import Manifest, Transform
from manifest_fixups._model.output import dumps
from manifest_fixups._model.resource import Resource
from manifest_fixups._model.scopes import Scope, Scopes
