/** Globs that ignore case and match at any depth. A folder that matches covers all that is in it. */

/** The folder in which a project may keep its own index and annotations. It is as private as the state folder. */
export const PROJECT_STATE = ".haft";

/** Of a variable that probably holds a secret. */
export const SECRET_NAME = /KEY|TOKEN|SECRET|PASS|CREDENTIAL|_PWD\b|_PAT\b/i;

/** Neither read nor written, unless `--allow` or `--allow-sensitive` says so. */
export const SENSITIVE = [
  ".env",
  ".env.*",
  ".npmrc",
  ".pypirc",
  ".netrc",
  ".git-credentials",
  ".aws/{credentials,config}",
  ".mcpregistry_*_token",
  "*.{pem,key,p12,pfx,crt,cer}",
  "*id_{rsa,dsa,ecdsa,ed25519}*",
  "/proc/**/{environ,mem}",
];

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
