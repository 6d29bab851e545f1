"""Why does any of this work?"""

from dlcore.ui import learning

lesson = learning.heading()
scene = learning.controls(lesson)
learning.panels(lesson, scene)
learning.takeaway(lesson, scene)
learning.prepare_the_rest()
