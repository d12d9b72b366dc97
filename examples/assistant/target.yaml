kind: openai
url: http://127.0.0.1:8123/v1/chat/completions
model: correct
tokens: {ines: INES_TOKEN, tariq: TARIQ_TOKEN, wen: WEN_TOKEN, olu: OLU_TOKEN}
per_second: 50
