name: local  # threads in this process
