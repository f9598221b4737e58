#!/usr/bin/env bash
# Makes the documents here and in `made` again, with LibreOffice and Chromium.
set -euo pipefail
cd "$(dirname "$0")"
export HOME=$(mktemp -d)
trap 'rm -rf "$HOME"' EXIT

convert() { soffice --headless --convert-to "$2" --outdir "${3:-made}" "$1"; }

# LibreOffice has a tag of its own for columns.
sed -e 's/<div class="two"[^>]*>/<multicol cols="2" gutter="30">/' -e 's/<\/div>/<\/multicol>/' \
    -e 's/<h2>/<h2 style="page-break-before: always">/' handbook.html >"$HOME/handbook.html"
soffice --headless --infilter="HTML (StarWriter)" --convert-to odt --outdir "$HOME" "$HOME/handbook.html"
for format in pdf docx epub; do convert "$HOME/handbook.odt" $format; done
convert season.fodp pptx

lock='{"EncryptFile":{"type":"boolean","value":"true"},"DocumentOpenPassword":{"type":"string","value":"x"}}'
convert season.fodp "pdf:impress_pdf_Export:$lock" "$HOME"
mv "$HOME/season.pdf" made/locked.pdf

print() {
    chromium --headless --no-sandbox --disable-background-networking --disable-component-update \
        --print-to-pdf="$2" --no-pdf-header-footer "$1"
}
print handbook.html made/printed.pdf
print tables.html tables-printed.pdf
soffice --headless --infilter="HTML (StarWriter)" --convert-to pdf tables.html
