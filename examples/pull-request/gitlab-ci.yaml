# A GitLab CI job. Its runner needs manifest-fixups and curl, and Helm, kustomize or helmfile.
# REVIEW_TOKEN is a project access token with the scope `api`.
review:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - manifest-fixups review --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --format markdown > comment.md
  after_script:
    - |
      if [ -s comment.md ]; then
        curl --fail --silent --header "PRIVATE-TOKEN: $REVIEW_TOKEN" --data-urlencode body@comment.md \
          "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      fi
