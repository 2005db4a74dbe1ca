# The skeleton and muscle routes of pam6, with ideal Hill muscles: no delay, friction or noise.
extends: pam6
period: 0.06
law: hill
dead_time: 0
sensors: [length]
noise: {}
