#include "completion.h"

#include <stdio.h>
#include <string.h>

#define SEPARATORS " \n()[]|"

// In a synopsis or an option's argument, what is typed as it stands is in lower case.
static void print_literal_words(const char *text) {
    putchar('\'');
    while (*(text += strspn(text, SEPARATORS))) {
        const size_t length = strcspn(text, SEPARATORS);
        if (strspn(text, "abcdefghijklmnopqrstuvwxyz") == length) {
            printf("%.*s ", (int)length, text);
        }
        text += length;
    }
    putchar('\'');
}

// Cases for COMMAND:PREVIOUS WORD:THIS WORD. Where there are no choices, bash offers files.
static void print_cases(const command *chosen) {
    for (const option *const *table = chosen->options; *table; table++) {
        for (const option *row = *table; row->name; row++) {
            if (row->argument && strchr(row->argument, '|')) {
                printf("    %s:%s:*) choices=", chosen->name, row->name);
                print_literal_words(row->argument);
                puts(" ;;");
            }
        }
    }
    printf("    %s:*:-*) choices='--help", chosen->name);
    for (const option *const *table = chosen->options; *table; table++) {
        for (const option *row = *table; row->name; row++) {
            printf(" %s", row->name);
        }
    }
    printf("' ;;\n    %s:%s:*) choices=", chosen->name, chosen->name);
    print_literal_words(chosen->synopsis);
    puts(" ;;");
}

void completion_print(const program *self) {
    printf("_%s() {\n    local word command='' choices='' commands='", self->name);
    for (const command *const *each = self->commands; *each; each++) {
        printf(" %s", (*each)->name);
    }
    puts(" '\n"
         "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
         "        [[ $commands == *\" $word \"* ]] && command=$word && break\n"
         "    done\n"
         "    local previous=$3\n"
         "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}\n"
         "    case $command:$previous:$2 in\n"
         "    :*:-*) choices='--help --version' ;;\n"
         "    :*) choices=$commands ;;");
    for (const command *const *each = self->commands; *each; each++) {
        print_cases(*each);
    }
    printf("    esac\n"
           "    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$2\")\n"
           "}\n"
           "complete -o default -F _%s %s\n",
           self->name, self->name);
}
