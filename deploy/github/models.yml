# Copy this file to .github/workflows/, and set the repository's variable FACETD_IMAGE to your build
# of the image. The job fails when a model differs from the base branch's, and its summary says how.
name: Models
on: pull_request
permissions:
  contents: read
jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      # This is the pull request merged into the base, so the base's own changes do not show.
      - name: Check out the pull request
        uses: actions/checkout@v4
        with:
          path: new
          fetch-depth: 2
          lfs: true
          persist-credentials: false
      - name: Find the commit that it was merged into
        id: base
        run: echo "commit=$(git -C new rev-parse HEAD^1)" >>"$GITHUB_OUTPUT"
      - name: Check out the base
        uses: actions/checkout@v4
        with:
          path: old
          ref: ${{ steps.base.outputs.commit }}
          lfs: true
          persist-credentials: false
      - name: Compare the models
        env:
          IMAGE: ${{ vars.FACETD_IMAGE }}
        run: >-
          docker run --rm --network none --user "$(id -u)" --volume "$PWD:/job" --workdir /job
          "${IMAGE:?set the variable FACETD_IMAGE}" diff old new --report changes
      - name: Keep the report with its pictures
        id: report
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: changes
          path: changes
      # A job summary cannot show the job's own files, and holds at most 1 MiB.
      - name: Write the job summary
        if: ${{ !cancelled() }}
        env:
          REPORT: ${{ steps.report.outputs.artifact-url }}
        run: |
          {
            LC_ALL=C awk '!/^\*\*.*!\[/ && (size += length + 1) < 1000000' changes/summary.md
            [ -z "$REPORT" ] || printf '\n[Before, after and difference pictures](%s)\n' "$REPORT"
          } >>"$GITHUB_STEP_SUMMARY"
