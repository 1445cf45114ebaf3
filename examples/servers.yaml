# yaml-language-server: $schema=../config.schema.json
# Two servers, to diagnose and deploy to.
roots: [~/work/app]
ops: true
hosts:
  staging: # all else comes from ~/.ssh/config
    shell: true
  prod:
    description: The live shop.
    address: 203.0.113.7
    user: deploy
    key: ~/.ssh/deploy
    passphrase: ${DEPLOY_PASSPHRASE}
    roots: [/srv/app, /var/log/app]
    directories: { logs: /var/log/app }
    sudo: true
