name: local  # threads in this process
timeout: 120  # the seconds that one episode may take, in your own code or in Gymnasium
