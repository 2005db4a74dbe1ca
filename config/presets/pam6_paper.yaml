# The defaults are the column "Real" of Table I in Hartmann et al. (2012); this is our tuning.
/**:
  ros__parameters:
    action: {lift: 1, relax: 1, lead: 5, gain: 1.4, path_steps: 1600}
