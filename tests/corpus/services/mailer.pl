use strict;
use Email::Sender;
