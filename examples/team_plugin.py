"""A complete Argo CD plugin: renders a kustomization, and labels it with the owning team."""

from pydantic import BaseModel, Field

import manifest_fixups as mf
from manifest_fixups import argocd, render


class Parameters(BaseModel):
    team: str = Field(description="Who is paged for this app.")


def build(app: argocd.BuildEnvironment, parameters: Parameters) -> mf.Manifest:
    def label_with_team(manifest: mf.Manifest) -> None:
        for resource in manifest:
            resource.set_label("example.com/team", parameters.team)

    namespace = mf.InjectNamespace(app.destination_namespace or parameters.team)
    return render.kustomize().apply(namespace, label_with_team)


if __name__ == "__main__":
    raise SystemExit(argocd.run_plugin(build, parameters=Parameters, discover=["team.yaml"]))
