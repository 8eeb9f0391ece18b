"""The job types that keep a target current: `batch` imports everything, `realtime` what a tick finds changed."""
