# Add this job to .gitlab-ci.yml, and set two CI/CD variables:
#   MANIFEST_FIXUPS_URL  the git URL of manifest-fixups
#   REVIEW_TOKEN         a project access token with the scope `api`, masked but not protected
next-sync:
  image: {name: mambaorg/micromamba:2, docker: {user: root}}
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  variables:
    GIT_DEPTH: "0"  # The merge base is in the history.
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.next-sync-cache
  cache:
    key: next-sync-$CI_MERGE_REQUEST_IID
    paths: [.next-sync-cache]
    when: always
  before_script:
    - unset REVIEW_TOKEN  # Only after_script needs it, and that has a shell of its own.
    - rm -rf comment.md report.html review.json
    - micromamba install --yes --quiet --name base --channel conda-forge
      python=3.13 pip git curl jq kubernetes-helm=3 kustomize helmfile
    - export PATH="$MAMBA_ROOT_PREFIX/bin:$PATH"
    - python -I -m pip install --quiet "manifest-fixups[cel] @ git+$MANIFEST_FIXUPS_URL"
    # The cache has to be inside the checkout, where it must not count as a change.
    - mkdir -p .git/info && echo /.next-sync-cache/ >> .git/info/exclude
  script:
    # A merged results pipeline has the target's tip merged in, so that is its base.
    - manifest-fixups review --base "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}" --output markdown=comment.md --output html=report.html --output json=review.json
  after_script:
    - |
      # A fork's pipeline has no token.
      if [[ -z $REVIEW_TOKEN || $CI_JOB_STATUS == canceled ]]; then exit 0; fi
      set -eo pipefail
      export PATH="$MAMBA_ROOT_PREFIX/bin:$PATH"
      api() { curl --fail --silent --show-error --header "PRIVATE-TOKEN: $REVIEW_TOKEN" "$@"; }
      notes=$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
      mark="<!-- manifest-fixups $CI_JOB_NAME_SLUG -->"
      body=$(mktemp)
      if [[ -s comment.md ]]; then
        printf '%s\n%s\n\n[Full report](%s)\n' "$mark" "$(< comment.md)" "$CI_JOB_URL/artifacts/file/report.html"
      else
        printf '%s\n**Fails.** The review did not finish, and [the log](%s) says why.\n' "$mark" "$CI_JOB_URL"
      fi > "$body"
      user=$(api "$CI_API_V4_URL/user" | jq .id)
      for ((page = 1; ; page++)); do
        listed=$(api "$notes?sort=asc&per_page=100&page=$page")
        id=$(jq --arg mark "$mark" --argjson user "$user" \
          'first(.[] | select(.author.id == $user and (.body | startswith($mark))).id)' <<< "$listed")
        if [[ -n $id || $listed == '[]' ]]; then break; fi
      done
      if [[ -n $id ]]; then
        api --output /dev/null --request PUT --data-urlencode "body@$body" "$notes/$id"
      # A change that concerns no app needs no first comment.
      elif ! jq --exit-status '.apps == []' review.json &> /dev/null; then
        api --output /dev/null --data-urlencode "body@$body" "$notes"
      fi
  artifacts:
    when: always
    expose_as: Next sync
    paths: [report.html]
