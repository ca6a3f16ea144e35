"""The stock Argo CD plugin, with one step of your own between its render and its fixes."""

import manifest_fixups as mf
from manifest_fixups import argocd


def build(app: argocd.BuildEnvironment, _: None) -> mf.Manifest:
    rendered = argocd.render_app(app)
    return argocd.fix_app(app, rendered.apply(mf.Labels("all", set={"example.com/team": "blue"})))


raise SystemExit(argocd.run_plugin(build))
