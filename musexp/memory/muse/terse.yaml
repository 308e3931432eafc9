# For models under a billion parameters, with `hindsight.plain_text`.

case: |
  {% if step.tool %}
  I did this: {{ step.observation }}
  {% else %}
  I answered: {{ step.thought }}
  {% endif %}
  {{ "That worked: my answer was correct." if solved else "That did not work: my answer was wrong." }}

score: |
  {{ case }}
  How {{ "useful" if solved else "harmful" }} was that, from 0 (not at all) to 10 (very)?

score_start: "Score:"

guidance: |
  {{ case }}
  What should I do next time?

guidance_start: Next time,
