# A net from your own code has its defaults in its class.
{}
