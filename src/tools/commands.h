/* Each command takes the words after its name, ending with NULL, and returns the exit status. */
#pragma once

int command_run(char **words);
int command_list(char **words);
int command_doctor(char **words);
int command_report(char **words);
int command_mark(char **words);
int command_jpwr(char **words);
int command_bench(char **words);
int command_compare(char **words);
int command_watch(char **words);
int command_serve(char **words);
