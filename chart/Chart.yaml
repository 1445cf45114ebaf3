apiVersion: v2
name: haft
description: Haft's MCP server over HTTP
version: 0.1.0
appVersion: 0.1.0
