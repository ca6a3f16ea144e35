name: manifest-fixups review
description: Says what the next Argo CD sync will do once a pull request is merged, with no cluster.
branding: {icon: check-circle, color: green}

inputs:
  args:
    description: Further flags of `manifest-fixups review`. Quotes count, and nothing is expanded.
    default: ""
  working-directory:
    description: The folder to review from, if it is not the top of the workspace.
    default: "."
  name:
    description: Names the comment, the page and the cache. Each review in a workflow needs its own.
    default: next-sync
  token:
    description: Fetches the base branch, and writes the comment.
    default: ${{ github.token }}

outputs:
  page-url:
    description: Where the HTML report was uploaded.
    value: ${{ steps.upload.outputs.artifact-url }}
  json:
    description: The path of the result as JSON.
    value: ${{ steps.install.outputs.folder }}/review.json
  sarif:
    description: The path of the result as SARIF.
    value: ${{ steps.install.outputs.folder }}/review.sarif

# Every value reaches a script through `env`, so that no pull request's text is read as shell code.
runs:
  using: composite
  steps:
    - name: Install manifest-fixups
      id: install
      shell: bash
      env:
        NAME: ${{ inputs.name }}
      run: |
        if [[ ! $NAME =~ ^[A-Za-z0-9]+([._-][A-Za-z0-9]+)*$ ]]; then
          echo "::error::The input name takes letters and digits, with dots, dashes or underscores between them."
          exit 2
        fi
        folder=$(mktemp -d "$RUNNER_TEMP/manifest-fixups.XXXXXX")
        echo "folder=$folder" >> "$GITHUB_OUTPUT"
        # Without -I, Python would import a venv.py or a pip.py of the pull request.
        python3 -I -m venv "$folder/venv"
        "$folder/venv/bin/python" -I -m pip install --quiet "${GITHUB_ACTION_PATH}[cel]"

    - name: Restore the cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/manifest-fixups-cache
        key: manifest-fixups/${{ inputs.name }}/${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: manifest-fixups/${{ inputs.name }}/

    - name: Fetch the merge base
      id: fetch
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
        CHANGE: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
        GH_TOKEN: ${{ inputs.token }}
      run: |
        if [[ -z $BASE ]]; then
          echo "::error::There is no base branch. Run this on pull_request or merge_group."
          exit 2
        fi
        if ! is_shallow=$(git rev-parse --is-shallow-repository); then
          echo "::error::There is no checkout. Put actions/checkout before this step."
          exit 2
        fi
        # Part of the history could give an older merge base, and an app may name any branch or tag.
        flags=(--quiet --force --tags --no-recurse-submodules)
        if [[ $is_shallow == true ]]; then flags+=(--unshallow); fi
        git -c 'credential.helper=!gh auth git-credential' \
          fetch "${flags[@]}" origin '+refs/heads/*:refs/remotes/origin/*'
        # Under pull_request_target the checkout is the base itself, and any change would pass.
        if ! git merge-base --is-ancestor "$CHANGE" HEAD; then
          echo "::error::The checkout lacks the pull request's commits. Run this on pull_request."
          exit 2
        fi
        echo "base=refs/remotes/origin/${BASE#refs/heads/}" >> "$GITHUB_OUTPUT"

    - name: Review the change
      id: review
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
        BASE: ${{ steps.fetch.outputs.base }}
        FOLDER: ${{ steps.install.outputs.folder }}
        NAME: ${{ inputs.name }}
        XDG_CACHE_HOME: ${{ runner.temp }}/manifest-fixups-cache
      run: |
        xargs --no-run-if-empty printf '%s\0' <<< "$ARGS" > "$FOLDER/args"
        mapfile -d '' args < "$FOLDER/args"
        status=0
        "$FOLDER/venv/bin/manifest-fixups" review --base "$BASE" --format github \
          --output "markdown=$FOLDER/comment.md" --output "html=$FOLDER/$NAME.html" \
          --output "json=$FOLDER/review.json" --output "sarif=$FOLDER/review.sarif" \
          "${args[@]}" || status=$?
        echo "status=$status" >> "$GITHUB_OUTPUT"

    # Only this pull request can read what it saves. Any other cache is open to every fork, and this
    # one may hold private charts.
    - name: Save the cache
      if: github.event_name == 'pull_request'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/manifest-fixups-cache
        key: manifest-fixups/${{ inputs.name }}/${{ github.run_id }}-${{ github.run_attempt }}

    - name: Upload the page
      id: upload
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}.html
        path: ${{ steps.install.outputs.folder }}/${{ inputs.name }}.html
        archive: false
        overwrite: true
        if-no-files-found: ignore

    # This runs after a failure too, so that the verdict on an earlier push does not stand.
    - name: Write the job summary
      id: summary
      if: ${{ !cancelled() && steps.install.outputs.folder }}
      shell: bash
      env:
        CHANGE: ${{ github.event.pull_request.head.sha || github.sha }}
        FOLDER: ${{ steps.install.outputs.folder }}
        PAGE: ${{ steps.upload.outputs.artifact-url }}
      run: |
        cd "$FOLDER"
        if [[ ! -s comment.md ]]; then
          echo "**Fails.** The review did not finish, and the log says why." > comment.md
        fi
        log=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID
        printf '\n%s[Log](%s) · %s\n' "${PAGE:+[Full report]($PAGE) · }" "$log" "$CHANGE" >> comment.md
        cat comment.md >> "$GITHUB_STEP_SUMMARY"

    # A fork's pull request gets a token that cannot write.
    - name: Update the comment
      if: >-
        !cancelled() && steps.summary.outcome == 'success'
        && github.event.pull_request.head.repo.full_name == github.repository
      shell: bash
      env:
        FOLDER: ${{ steps.install.outputs.folder }}
        GH_REPO: ${{ github.repository }}
        GH_TOKEN: ${{ inputs.token }}
        MARK: <!-- manifest-fixups ${{ inputs.name }} -->
        NUMBER: ${{ github.event.pull_request.number }}
      run: |
        cd "$FOLDER"
        { echo "$MARK"; cat comment.md; } > body.md
        update() {
          url=$(gh pr view "$NUMBER" --json comments --jq \
            'first(.comments[] | select(.viewerDidAuthor and (.body | startswith(env.MARK))).url)') || return
          if [[ -n $url ]]; then
            gh api --silent --method PATCH "repos/{owner}/{repo}/issues/comments/${url##*-}" --field body=@body.md
          # A change that concerns no app needs no first comment.
          elif ! jq --exit-status '.apps == []' review.json &> /dev/null; then
            gh pr comment "$NUMBER" --body-file body.md
          fi
        }
        update || echo "::warning::The comment was not written. The job needs the permission pull-requests: write."

    - name: Set the exit status
      shell: bash
      env:
        STATUS: ${{ steps.review.outputs.status }}
      run: exit "$STATUS"
