judgement: |
  A solver gave this reply to the problem above:

  {{ reply }}

  Check its final answer against the problem in a sentence or two, and then say whether it is right.
  Reply with the JSON object {"check": "...", "is_right": true or false}.
