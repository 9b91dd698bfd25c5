<?php
// Runs before every PHP script of a gate, and has PHPUnit or Pest write JUnit XML to $RALPH_TEST_EVENTS.
(static function () {
    $events = getenv('RALPH_TEST_EVENTS');
    $args = $_SERVER['argv'] ?? [''];
    if (!$events || !preg_match('/^(phpunit|pest|paratest)(\.phar)?$/', basename($args[0]))) {
        return;
    }
    // Runners that the tests themselves start stay out of the results.
    putenv('RALPH_TEST_EVENTS');
    unset($_SERVER['RALPH_TEST_EVENTS'], $_ENV['RALPH_TEST_EVENTS']);
    if (is_dir($events) && !preg_grep('/^--log-junit/', $args)) {
        array_splice($args, 1, 0, ['--log-junit', "$events/" . uniqid('', true) . '.xml']);
        $_SERVER['argv'] = $GLOBALS['argv'] = $args;
        $_SERVER['argc'] = $GLOBALS['argc'] = count($args);
    }
})();
