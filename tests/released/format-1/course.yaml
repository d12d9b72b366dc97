format: 1
title: Caches
fictional: true
lessons:
  - title: One cache for everyone
    minutes: 5
    steps:
      - title: Ana asks first
        point: Ben gets her answer.
        notes: A test with one user cannot find this.
        show:
          user: ben
          question: How many grievances are open?
          faults: [shared-cache]
          first: { user: ana }
