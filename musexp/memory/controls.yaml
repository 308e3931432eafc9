# One sentence a line. None holds a number, a colour, a direction or a way of solving anything.
placebo: |
  The library lends its oldest books only to members.
  Bread rises more slowly in a cold kitchen.
  The ferry timetable changes when the season ends.
  Some letters take a week to reach the islands.
  The orchestra rehearses on weekday evenings.
  Wool keeps much of its warmth when it is damp.
  The market is busiest before the shops open.
  A new caretaker was appointed in the autumn.
  Tea was once sold in pressed bricks.
  The committee will meet again after the holidays.
  Old clocks need winding about once a week.
  The village choir is looking for new singers.
