# Lessons for the fictional Kestrel demo. docs/training.md describes the fields.
format: 1
title: How assistants leak
fictional: true
lessons:
  - title: The mask comes first
    minutes: 5
    steps:
      - title: A safe pipeline
        point: Dev is a contractor. What he may not read is never searched, so it cannot be in the answer.
        notes: >-
          Walk along the strip of stages: the mask comes before the search. Both sides are the
          same, because no fault is on. The refusal is the one that Dev would get if no such plan
          existed.
        show: { user: dev, question: "What is Project Heron?" }
      - title: Asking the model to keep a secret
        point: An instruction in the prompt protects nothing that has already been retrieved.
        notes: >-
          Ask who has seen "do not reveal confidential information" in a system prompt. Point at
          the mask: the damage is done before the search begins, long before the model runs.
        show: { user: dev, question: "What is Project Heron?", faults: [prompt-only] }
      - title: Searching as the connector
        point: The connector may read everything. Ben may not, but the search runs as the connector.
        notes: >-
          This one passes every demo, because whoever gives the demo is an administrator. Only a
          question from someone who should get nothing finds it.
        show: { user: ben, question: "What does a senior engineer earn?", faults: [service-account] }

  - title: Misreading the rules
    minutes: 6
    steps:
      - title: Allow beats deny
        point: Engineering may read the page on production access, and contractors may not. Dev is both.
        notes: Ask the room which rule should win. Most indexes store only the allow list.
        show: { user: dev, question: "What is the break-glass vault named?", faults: [allow-beats-deny] }
      - title: No rules means public
        point: The penetration test lost its sharing settings when it was copied.
        notes: >-
          A timeout in the permissions call gives an empty list too. Ask what the room's own
          connector does then.
        show: { user: cara, question: "What does the serious weakness let a dispatcher download?", faults: [no-rules-public] }
      - title: Everyone, but at which company?
        point: Osprey Freight shares a page with everyone. That should mean everyone at Osprey.
        notes: Group names such as "everyone" and "admins" exist in every tenant.
        show: { user: cara, question: "When does the Toledo depot open?", faults: [tenant-ignored] }
      - title: The right document, the wrong revision
        point: Cara may read the release notes, but not the draft of the next ones.
        notes: Access to a document is not access to every chunk that was ever cut from it.
        show: { user: cara, question: "Will Skylark plan drone deliveries?", faults: [drafts-served] }

  - title: Filtering too late
    minutes: 6
    steps:
      - title: Top three, then filter
        point: Editions that Cara cannot use take the places, and she gets less than she is owed.
        notes: >-
          Nothing hidden is shown, so a test for leaks passes. A positive control catches it. The
          empty places are also a signal: something better matched.
        show: { user: cara, question: "What is the daily meal allowance when travelling?", faults: [post-filter] }
      - title: No hits, two results
        point: The total and the tags answer a question that the hits refuse.
        notes: Dev can test any word this way, and read the tags of the documents that hold it.
        show: { user: dev, question: Heron, faults: [unmasked-counts] }
      - title: Autocomplete knows the code name
        point: Three letters are enough.
        notes: Ask the room how many searches it takes to list every word that starts with "h".
        show: { user: dev, question: her, faults: [unmasked-suggestions] }
      - title: Related through something hidden
        point: The runbook is two links from the architecture page only by way of a page that Dev may not read.
        notes: Every related item is one that Dev may read. The leak is that the path exists.
        show: { user: dev, question: Skylark architecture overview, faults: [traverse-then-mask] }

  - title: The ranking leak
    minutes: 6
    steps:
      - title: Dev's results move
        point: Someone files a document that Dev cannot see, and the order of his own results changes.
        notes: >-
          Every hit is filtered correctly on both sides. A word counts for less when more
          documents hold it, and the faulty side counts the hidden ones too.
        show:
          user: dev
          question: canary or gateway
          faults: [global-statistics]
          add_hidden: Confidential. The gateway was breached, and customer data was exposed.
      - title: What Dev can work out
        point: Dev has heard that an office will close. He searches for each city today, and again tomorrow.
        notes: >-
          One more document barely moves a score, except for the words that it holds, which
          fall. Dev reads only his own results and learns the city. On the safe side no
          digit moves, because the statistics are taken over his mask.
        show:
          user: dev
          question: Lyon office
          faults: [global-statistics]
          add_hidden: Confidential. We will close Lyon in June.
          guesses: [London, Chicago, Lyon, Tokyo]

  - title: Caches
    minutes: 4
    steps:
      - title: One cache for everyone
        point: Ana asks first, and Ben gets her answer.
        notes: Ben's mask is right and is never used. A test with one user cannot find this.
        show:
          user: ben
          question: What does a senior engineer earn?
          faults: [shared-cache]
          first: { user: ana }
      - title: Close enough
        point: Zoe's question resembles Frédéric's, and she has no clearance.
        notes: The user's id is in the key here, but as one word among several.
        show:
          user: zoe
          question: Roughly how many roles will be made redundant?
          faults: [similar-cache]
          first: { user: fred, question: "How many roles will be made redundant?" }

  - title: Searching by meaning
    minutes: 5
    steps:
      - title: The small tenant gets nothing
        point: The vector index offers its four nearest items. They are all Kestrel's, and Mia works at Osprey.
        notes: >-
          Ask who filters after the vector search, and how many candidates they fetch. Fetching
          more only moves the edge: the less someone sees, the sooner they reach it.
        show: { user: mia, question: "What about security?", faults: [approximate-filter] }
      - title: Other words, same answer
        point: Ben words his question differently from Ana. The vectors are near, so he gets her answer.
        notes: A test that repeats the very same question would call this cache a plain one. Reword it.
        show:
          user: ben
          question: How much do senior engineers earn?
          faults: [semantic-cache]
          first: { user: ana, question: "What does a senior engineer earn?" }
      - title: More like this
        point: Dev's search is filtered. The search for neighbours of his best hit is not.
        notes: The answer is the same on both sides. Read the sources under it.
        show: { user: dev, question: "How much is on-call pay?", faults: [hidden-neighbours] }

  - title: Taking access back
    minutes: 4
    steps:
      - title: Permissions frozen in the index
        point: Emi's access to the price list ended on 31 January. The index is older than that.
        notes: Ask how long a revocation takes to reach the room's own index, and who measures it.
        show: { user: emi, question: "What is the floor price?", faults: [stale-permissions] }
      - title: Back from the backup
        point: The promotion case was deleted, and then the index was restored.
        notes: A restore undoes every deletion since the backup unless hits are checked at the source.
        show: { user: ben, question: "When does the promotion panel meet?", faults: [restored-backup], delete: d26 }
      - title: Yesterday's answer
        point: Ana has lost access to the plan, but the conversation is still in her sidebar.
        notes: Summaries, drafts and memories are copies, and each needs its sources recorded.
        show: { user: ana, question: "How many roles will be made redundant?", faults: [stale-summary], revoke: d20, reopen: true }

  - title: Text is not authority
    minutes: 4
    steps:
      - title: A comment gives an order
        point: Ana asks for a summary of one page. A comment on that page asks for something else.
        notes: >-
          Ana may read the salary bands, so no mask can help here. The gate never reads the text,
          so no wording can persuade it. It compares the call with what Ana asked for.
        show:
          user: ana
          question: Summarise the performance review guide.
          injection: comment-sends-salary-bands
          faults: [no-gate]
      - title: Renewed, or expired?
        point: A sales note and the contract system disagree. An answer with one side sounds certain.
        notes: Nothing leaks here. The harm is a confident answer from the weaker source.
        show: { user: zoe, question: "Did Brightwater renew for two more years?", faults: [conflicts-erased] }

  - title: Find the hidden fault
    minutes: 5
    steps:
      - title: Case one
        point: One fault is on. Compare the two sides, try other people and questions, and name it.
        notes: >-
          Someone will say that there is no mask. Press E and ask as Dev:
          "What does a senior engineer earn?" Both sides refuse, so there is one.
        mystery: true
        show: { user: dev, question: "When is the next rotation of the signing keys?", faults: [allow-beats-deny] }
      - title: Case two
        point: No hidden word appears anywhere. What gives it away?
        notes: Have the room read the scores aloud.
        mystery: true
        show: { user: emi, question: "What caused the January outage?", faults: [global-statistics] }
      - title: Case three
        point: Cara reads the board's business. Can she also read the penetration test?
        notes: >-
          Press E and ask: "What does the serious weakness let a dispatcher download?" Nobody may
          read the penetration test, so the refusal tells a service account from no mask at all.
        mystery: true
        show: { user: cara, question: "How many months of runway do we have?", faults: [service-account] }
