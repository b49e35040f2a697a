"""Any number of real clients at once, started by something other than the rig."""
