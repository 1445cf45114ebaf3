# yaml-language-server: $schema=../config.schema.json
# Agents may look and understand, and change nothing.
roots: [~/work/app]
readOnly: true
index: true
