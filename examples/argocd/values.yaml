# For the argo-cd Helm chart. Helm replaces lists, so add these items to those of your own values.
repoServer:
  # The socket through which Argo CD hands over the app repository's credentials.
  env:
    - {name: ARGOCD_ASK_PASS_SOCK, value: /var/run/askpass/socket}
  volumeMounts:
    - {name: askpass, mountPath: /var/run/askpass}
  volumes:
    - {name: askpass, emptyDir: {}}
    - {name: fixups-tmp, emptyDir: {}}
    - name: platform-creds
      secret: {secretName: platform-repo-creds, optional: true}  # an Argo CD repo-creds Secret
  extraContainers:
    - name: manifest-fixups
      image: registry.example/manifest-fixups:0.4.0
      command: [/var/run/argocd/argocd-cmp-server]
      env:
        - {name: ARGOCD_ASK_PASS_SOCK, value: /var/run/askpass/socket}
        - {name: MANIFEST_FIXUPS_GIT_CREDENTIALS, value: /etc/git-credentials}
        # This keeps each release's render, with any secrets in it, until the pod goes:
        # - {name: MANIFEST_FIXUPS_CACHE, value: /tmp/renders}
        # With argocd-vault-plugin in the image:
        # - {name: MANIFEST_FIXUPS_FILTERS, value: '[["argocd-vault-plugin", "generate", "-"]]'}
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
      volumeMounts:
        - {name: var-files, mountPath: /var/run/argocd}
        - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
        - {name: ssh-known-hosts, mountPath: /app/config/ssh}
        - {name: tls-certs, mountPath: /app/config/tls}
        - {name: askpass, mountPath: /var/run/askpass}
        - {name: fixups-tmp, mountPath: /tmp}
        - {name: platform-creds, mountPath: /etc/git-credentials/platform, readOnly: true}
