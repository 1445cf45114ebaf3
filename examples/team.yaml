# yaml-language-server: $schema=../config.schema.json
# A team over HTTP, behind one proxy. Each person writes in their own folder and reads the shared one.
port: 8080
publicUrl: https://haft.example.com/mcp
trustProxy: 1
jwksUri: https://id.example.com/realms/team/protocol/openid-connect/certs
jwtIssuer: https://id.example.com/realms/team
auditLog: ~/audit.jsonl
accessRules:
  - name: own folder
    paths: ["/srv/home/{sub}/**"]
    operations: [read, write]
  - name: shared
    paths: ["/srv/shared/**"]
    operations: [read]
