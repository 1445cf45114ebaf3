# yaml-language-server: $schema=../config.schema.json
# One project, with a shell that is held to the same paths. The sandbox needs Linux and bubblewrap.
roots: [~/work/app]
deny: ["secrets/**"]
allow: [.env.example]
shell: true
sandbox: true
commandWhitelist: [npm test, git status, git diff]
