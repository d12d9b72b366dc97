# An HTTP target: sightline probe KB --generate --target http.yaml --dry-run
format: 1
url: https://assistant.example/api/ask
headers:
  Authorization: Bearer {{token}}
body:
  question: "{{query}}"
  limit: "{{k}}"
# The names of environment variables. `sightline accounts KB` suggests whose to get.
tokens:
  ana: ANA_TOKEN
  dev: DEV_TOKEN
reply:
  ids: /sources/*/url
  scores: /sources/*/score
  text: /answer
whoami:
  url: https://assistant.example/api/me
  pointer: /email
per_second: 2
