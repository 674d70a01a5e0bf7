<?php
// An import on Debian's PHP (stripped, with exported symbols) never clears its unit of work, whose identity map keeps
// every InvoiceLine in the chunks of the Zend memory manager. The price list is the decoy.
// needs: php8.2-cli
// run: exec php8.2 -n -d memory_limit=-1 "$SRC" "$TRUTH"

const CAUSE = 'identityMap|UnitOfWork|InvoiceLine|Imported from ledger';

final class InvoiceLine
{
    public function __construct(public int $id, public string $memo, public array $taxes)
    {
    }
}

final class UnitOfWork
{
    private array $identityMap = [];
    private array $dirty = [];

    public function persist(InvoiceLine $line): void
    {
        $this->identityMap[$line::class][$line->id] = $line;
        $this->dirty[] = $line->id;
    }

    public function flush(): void
    {
        $this->dirty = [];
    }
}

$prices = [];
for ($sku = 0; $sku < 50000; $sku++) {
    $prices["sku-$sku"] = $sku / 4;
}

$work = new UnitOfWork();
$before = memory_get_usage();
for ($id = 0; $id < 60000; $id++) {
    $memo = "Imported from ledger row $id: " . str_repeat('carried forward, ', 10 + $id % 30);
    $work->persist(new InvoiceLine($id, $memo, ['net' => $prices['sku-' . $id % 50000], 'rate' => 19]));
    if ($id % 100 === 99) {
        $work->flush();
    }
}
file_put_contents($argv[1], implode("\t", ['cause', CAUSE, memory_get_usage() - $before, 25]) . "\n");
echo "ready\n";
stream_get_contents(STDIN);
