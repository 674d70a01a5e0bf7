# A mail filter on Debian's perl (stripped, with exported symbols) gives each MIME part a strong reference to its
# message, so no Filter::Message is ever destroyed. The table of token scores is the decoy.
# needs: perl
# run: exec perl "$SRC" "$TRUTH"
use strict;
use warnings;

package Filter::Part {
    sub new {
        my ($class, $message, $body) = @_;
        return bless { message => $message, body => $body }, $class;
    }
}

package Filter::Message {
    sub parse {
        my ($class, $raw) = @_;
        my ($subject, @bodies) = split /\n--frontier\n/, $raw;
        my $self = bless { subject => $subject }, $class;
        $self->{parts} = [ map { Filter::Part->new($self, $_) } @bodies ];
        return $self;
    }
}

our %token_scores = map { ("token$_" => $_ % 100 / 100) } 1 .. 40_000;

sub anonymous_bytes {
    open my $status, '<', '/proc/self/status' or die $!;
    my ($kib) = map { /^RssAnon:\s+(\d+)/ } <$status>;
    return 1024 * $kib;
}

sub score {
    my ($number) = @_;
    my @bodies = map { "Content-Type: text/plain; part=$_\n\n" . "see attached $number " x (20 + $number % 60) } 1 .. 3;
    my $message = Filter::Message->parse(join "\n--frontier\n", "Subject: invoice $number", @bodies);
    return @{ $message->{parts} } * $token_scores{"token$number"};
}

my $before = anonymous_bytes();
score($_) for 1 .. 14_000;
my $cause = 'Filter::(Message|Part)|Content-Type: |see attached';
open my $truth, '>', $ARGV[0] or die $!;
print {$truth} join("\t", 'cause', $cause, anonymous_bytes() - $before, 25), "\n";
close $truth or die $!;
$| = 1;
print "ready\n";
1 while <STDIN>;
