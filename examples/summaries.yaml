# yaml-language-server: $schema=../config.schema.json
# Summaries from a llama-server on this machine.
roots: [~/work/app]
llmUrl: http://127.0.0.1:8880/v1
llmDailyTokens: 1000000
