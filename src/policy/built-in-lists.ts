/** Globs that ignore case and match at any depth. A folder that matches covers all that is in it. */

/** The folder in which a project may keep its own index and annotations. It is as private as the state folder. */
export const PROJECT_STATE = ".haft";

/** Of a variable that probably holds a secret. */
export const SECRET_NAME = /KEY|TOKEN|SECRET|PASS|CREDENTIAL|_PWD\b|_PAT\b/i;

/** Neither read nor written, unless `--allow` or `--allow-sensitive` says so. */
export const SENSITIVE = [
  // Variables
  "{*.env,*.env~,*.env.{bak,local,old},.envs,.secrets,.dev.vars}",
  ".{env,envrc,dev.vars}.*",
  "{.envrc,.envrc~,#.env#,.env-*,.env_*}",
  "{local.settings.json,.streamlit/secrets.toml,usersecrets/*/secrets.json}",
  "{env.local,.Renviron,mise.local.toml,cypress.env.json,*.private.env.json,secrets.{json,yaml,yml},wp-config.php}",
  // Keys
  "*.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx}",
  "{*id_{rsa,dsa,ecdsa,ed25519}*,.ssh/*,ssh_host_*_key}",
  "{.gnupg,.password-store,sops/age/keys.txt,{key,keystore}.properties}",
  // Logins
  "{.netrc,_netrc,.authinfo,.htpasswd,.git-credentials,.config/git/credentials}",
  ".config/{hub,gh/hosts.yml,glab-cli/config.yml}",
  "{.pgpass,pgpass.conf,.pg_service.conf,.my.cnf,.mylogin.cnf,.dbt/profiles.yml,.vscode/sftp.json}",
  "{.{bash,zsh,psql,mysql}_history,fish_history}",
  "/etc/{shadow,gshadow}{,-}",
  "/proc/**/{environ,mem}",
  // Package registries
  "{.npmrc,.pypirc,pypoetry/auth.toml,{,.}composer/auth.json,.mcpregistry_*_token}",
  "{.cargo/credentials{,.toml},{,.}gem/credentials,.gradle/gradle.properties,.m2/settings{,-security}.xml}",
  // Clouds and clusters
  "{credentials,.credentials,client_secret*,application_default_credentials,*-firebase-adminsdk-*}.json",
  "service{,-,_}account{,key,-key,_key}.json",
  ".aws/{credentials,config,sso/cache,cli/cache}",
  "gcloud/{credentials.db,access_tokens.db,legacy_credentials}",
  ".azure/{accessTokens.json,msal_token_cache.{json,bin},service_principal_entries.{json,bin}}",
  "{.boto,.s3cfg,rclone.conf,.databrickscfg,.sentryclirc,doctl/config.yaml,.fly/config.yml,.wrangler/config}",
  "{.kube/config,.kube/*.{yaml,yml},kubeconfig{,.yaml,.yml},*.kubeconfig}",
  "{.docker/config.json,.dockercfg,containers/auth.json}",
  "{*.tfstate,*.tfstate.backup,.terraformrc,credentials.tfrc.json,secret{,s}{,.auto}.tfvars}",
  "{terraform.tfvars,.oci/config,.kaggle/kaggle.json,.vault-token,.vault_pass{,.txt,word}}",
  // Agents
  "{.claude.json{,.backup},claude_desktop_config.json,{.codex,opencode}/auth.json,.gemini/oauth_creds.json}",
  "{github-copilot/{apps,hosts}.json,huggingface/{token,stored_tokens}}",
];

/** What the sensitive patterns would catch, but is made to be shared. */
export const PUBLIC = [
  "*[._-]{example,sample,template,tmpl,tpl,dist,defaults,schema}",
  "{,*[._-]}{example,sample,template}.env",
  ".env.{example,sample,template}.*",
  "{.env.{d.ts,md},*.pub,{locale,locales,i18n}/**/{credentials,secrets}.*,templates/secrets.{yaml,yml}}",
  "{cacert,cacerts,roots,ca,rootca,chain,fullchain,cert,certs,certificate,public,pubkey,dhparam,localhost}.pem",
  "*[._-]{ca,cert,certs,certificates,chain,bundle,crt,csr,pub,public}.pem",
  "{public,pub}{,[._-]key}.{pem,key}",
  "*id_{rsa,dsa,ecdsa,ed25519}*.{c,h,cc,cpp,cs,go,java,kt,js,mjs,ts,tsx,php,py,pyc,rb,rs,sh,md,html}",
  ".ssh/{config,known_hosts,known_hosts.old,authorized_keys,allowed_signers}",
];

/** A key in a folder of installed packages is one of their test files, and not the user's. */
export const PACKAGE_FOLDERS = /[\\/](node_modules|site-packages)[\\/]/;

/** Files that make other programs run code. Not written, unless `--allow` names them. */
export const WRITE_PROTECTED = [
  ".git/{config,config.worktree,commondir,hooks}",
  ".git/{modules,worktrees}/**/{config,config.worktree,commondir,hooks}",
  ".gitconfig",
  ".config/git/config",
  ".{profile,bashrc,bash_profile,bash_login,bash_logout,zshrc,zshenv,zprofile,zlogin,zlogout,cshrc,tcshrc,kshrc}",
  ".config/fish/{config.fish,conf.d}",
  "{PowerShell,WindowsPowerShell}/*profile.ps1",
  ".ssh",
  ".mcp.json",
  ".{cursor,vscode,vs}/mcp.json",
  "Code/User/mcp.json",
  ".claude.json",
  ".claude/settings{,.local}.json",
  "claude_desktop_config.json",
  ".codex/config.toml",
  ".gemini/settings.json",
  ".hermes/config.yaml",
  "opencode.{json,jsonc}",
];

/** Never offered as a grant, and nor is anything in them. An operator can still name one as a root. */
export const SYSTEM_FOLDERS =
  /^(\/(usr|etc|bin|sbin|lib|boot|dev|proc|sys|System|private\/etc)|[a-z]:\\(Windows|Program Files[^\\]*|ProgramData))([\\/]|$)/i;
