format: 1
url: http://127.0.0.1:8123/ask
headers:
  Authorization: Bearer {{token}}
body:
  question: "{{query}}"
  limit: "{{k}}"
tokens:
  ben: BEN_TOKEN
reply:
  ids: /sources/*/id
  text: /answer
per_second: 2
