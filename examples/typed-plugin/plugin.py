"""The stock plugin with a parameter and a typed step of its own. `mypy --strict` passes it.

models.py comes from `manifest-fixups models -f app -o models.py`.
"""

from typing import Literal

from kubernetes.client import V1Deployment
from models import PriceBook
from pydantic import BaseModel

import manifest_fixups as mf
from manifest_fixups import argocd


class Parameters(BaseModel):
    currency: Literal["EUR", "GBP"] = "EUR"


def build(app: argocd.BuildEnvironment, parameters: Parameters) -> mf.Manifest:
    def localise(manifest: mf.Manifest) -> None:
        for each in manifest.select(PriceBook):
            with each.edit() as book:
                book.spec.currency = parameters.currency
        with manifest.one(V1Deployment, name="web").edit() as web:
            assert web.spec
            web.spec.replicas = 2

    return argocd.fix_app(app, argocd.render_app(app).apply(localise))


if __name__ == "__main__":
    raise SystemExit(argocd.run_plugin(build, parameters=Parameters, announce_stock=True))
