# Copy this file to .github/workflows/ and check-models to .github/, and set the repository's
# variable FACETD_IMAGE to your build of the image.
name: Models
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  pictures:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
          persist-credentials: false
      - name: Compare the models with their pictures
        env:
          IMAGE: ${{ vars.FACETD_IMAGE }}
        run: >-
          docker run --rm --network none --user "$(id -u)" --volume "$PWD:/repo" --workdir /repo
          --entrypoint bash "${IMAGE:?set the variable FACETD_IMAGE}"
          .github/check-models models pictures changes
      - name: Keep the new pictures and the differences
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: changes
          path: changes
