/* joules-serve: `joules serve` by the name that its systemd unit uses. */
#include "tools/commands.h"
#include "tools/common/console.h"

int main(int argc, char **argv)
{
    guard_closed_streams();
    return argc > 0 ? command_serve(argv + 1) : STATUS_USAGE;
}
